" Neovim's own file, which runs after this one, sets the comments. Vectors add a kind of bracket.
setlocal matchpairs+=<:>
