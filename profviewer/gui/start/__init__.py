"""What happens before Qt is imported. Nothing here may import it, or numpy."""
