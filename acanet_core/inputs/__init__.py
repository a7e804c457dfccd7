"""Pictures from photographs, folders, videos, webcams and bags."""
