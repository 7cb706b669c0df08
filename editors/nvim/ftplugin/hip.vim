runtime! ftplugin/cpp.vim
