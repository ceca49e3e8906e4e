"""What the Streamlit pages share: each visitor's state, background jobs and widgets."""
