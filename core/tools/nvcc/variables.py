"""What nvcc's environment variables may do to the search for headers."""

import os
import re

_SEARCH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
_OPTION_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


def may_environment_add_headers() -> bool:
    """Whether a source may read headers that neither its text nor its settings lead to."""
    options = " ".join(os.environ.get(name, "") for name in _OPTION_VARIABLES)
    has_paths = re.search(r"-I|-isystem|include|-optf|--options-file|@", options)
    return bool(has_paths) or any(map(os.environ.get, _SEARCH_VARIABLES))
