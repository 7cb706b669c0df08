setlocal comments=:; commentstring=;\ %s
