" NVIDIA's machine code, as the side view shows it. `sass` is a language for style sheets.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'nvsass'

syntax match nvsassModifier /\.\w\+/
syntax match nvsassNumber /\v<%(0x\x+|\d[0-9.]*%(e[-+]=\d+)=|INF|QNAN)>/
syntax match nvsassInstruction /\v%(%(^|\*\/|\@!=\w+)\s+)@20<=\u[A-Z0-9_]*/
syntax match nvsassRegister /\v<%(U=[RP]|S=B)\d+>/
syntax match nvsassSpecialRegister /\v<%(SR_[A-Za-z0-9_.]+|SRZ|U=RZ|U=PT)>/
syntax match nvsassMemory /\v<%(c|desc)\ze\[/
syntax match nvsassLabel /\v^\S+\ze:|%(`\()@2<=[^)]+/
syntax match nvsassComment +//.*\|/\*\x*\*/+

highlight default link nvsassComment Comment
highlight default link nvsassInstruction Statement
highlight default link nvsassLabel Label
highlight default link nvsassMemory Type
highlight default link nvsassModifier StorageClass
highlight default link nvsassNumber Number
highlight default link nvsassRegister Identifier
highlight default link nvsassSpecialRegister Special
