" PTX. Neovim's own file knows no instructions or registers.
" Where two matches start at one place, the later one wins.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'ptx'

syntax iskeyword @,48-57,_,$

syntax match ptxModifier /\.\w\+\%(::\w\+\)*/
syntax match ptxType /\v\.%([busf]\d+%(x\d+)=|bf16%(x2)=|tf32|u=e\d+m\d+%(x\d+)=|pred)>/
syntax match ptxNumber /\v<%(0[xXfFdD]\x+|0[bB][01]+|\d+%(\.\d*)=%([eE][-+]=\d+)=)U=>/
syntax match ptxSpecialRegister /%\k\+\%(\.[xyz]\>\)\=/
syntax match ptxRegister /%\l\{1,2}\d*\>/
" An instruction is the first word of a statement, after any guard.
syntax match ptxInstruction /\v%(%(^|[;{│]|\@!=\%=\k+)\s*)@40<=<\l[a-z0-9]*\ze%([.;]|\s+[^ \t,)])/
syntax match ptxFunction /\v%(\.%(entry|func)\s+)@20<=\k+/
syntax match ptxLabel /\v<%(\k+\ze\s*::@!|\$L\k+)/
syntax match ptxPreprocessor /^\s*#\s*\w\+/
syntax region ptxString start=/"/ skip=/\\./ end=/"/ oneline
syntax match ptxComment +//.*+ contains=@Spell
syntax region ptxComment start=+/\*+ end=+\*/+ contains=@Spell

highlight default link ptxComment Comment
highlight default link ptxFunction Function
highlight default link ptxInstruction Statement
highlight default link ptxLabel Label
highlight default link ptxModifier StorageClass
highlight default link ptxNumber Number
highlight default link ptxPreprocessor PreProc
highlight default link ptxRegister Identifier
highlight default link ptxSpecialRegister Special
highlight default link ptxString String
highlight default link ptxType Type
