"""The course's figures. Only `live` needs Jupyter."""
