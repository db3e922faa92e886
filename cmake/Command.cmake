# The onset command and the libraries that it stands on.
