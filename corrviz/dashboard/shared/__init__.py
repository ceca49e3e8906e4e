"""What every page uses: each visitor's state, background jobs and widgets."""
