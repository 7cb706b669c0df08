" AMD's assembly. Where two matches start at one place, the later one wins.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'amdgcn'

syntax match amdgcnNumber /\v<%(0x\x+|\d+%(\.\d+)=)>/
syntax match amdgcnDirective /\v\w@1<!\.\l\w*/
syntax match amdgcnInstruction /\v<%([sv]|ds|flat|global|scratch|t=buffer|image|tensor)_\w+/
syntax match amdgcnRegister /\v<%([sva]|ttmp)%(\d+>|\[\d+:\d+\])/
syntax match amdgcnSpecialRegister /\v<%(%(vcc|exec)%(_lo|_hi)=|scc|m0|null|off)>/
syntax match amdgcnLabel /\v^[[:alnum:]_.$]+\ze:|\.L[[:alnum:]_.$]+/
syntax region amdgcnString start=/"/ skip=/\\./ end=/"/ oneline
syntax match amdgcnComment +\%(;\|//\).*+

highlight default link amdgcnComment Comment
highlight default link amdgcnDirective StorageClass
highlight default link amdgcnInstruction Statement
highlight default link amdgcnLabel Label
highlight default link amdgcnNumber Number
highlight default link amdgcnRegister Identifier
highlight default link amdgcnSpecialRegister Special
highlight default link amdgcnString String
