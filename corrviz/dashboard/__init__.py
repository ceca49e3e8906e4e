"""The Streamlit pages' parts: a package or module per page, and `shared` for the rest."""
