"""The directive with which AMDGPU assembly names its GPU."""

import re

# The triple, and the target ID.
STATED_TARGET = re.compile(r'(?m)^[ \t]*\.amdgcn_target[ \t]+"([\w.-]{0,80}?)-\w*-(gfx[^"\n]*)"')
