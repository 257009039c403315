"""What every layer needs: messages, options, threads, files and display."""
