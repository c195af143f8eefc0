"""Files of records, pairs and questions."""
