"""What any program needs from the machine: folders, files, processes and threads."""
