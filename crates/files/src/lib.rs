//! Reading, listing and searching plain files through the fence. This crate knows nothing of MCP.
