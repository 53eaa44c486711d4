"""What compiled physics needs: the compiler's options, its cache, and threads."""
