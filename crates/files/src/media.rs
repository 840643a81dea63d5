//! MIME types by file extension, as the reference server gives them.

use std::path::Path;

pub const UNKNOWN_TYPE: &str = "application/octet-stream";

/// The images and sounds that have a content block of their own.
pub fn media_type(path: &Path) -> Option<&'static str> {
    mime_type(path).filter(|mime| {
        (mime.starts_with("image/") && *mime != "image/x-icon") || mime.starts_with("audio/")
    })
}

/// Whether a file of this type may be text.
pub fn is_textual(mime: &str) -> bool {
    mime.starts_with("text/") || ["json", "xml", "yaml"].iter().any(|end| mime.ends_with(end))
}

pub fn mime_type(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "bmp" => "image/bmp",
        "css" => "text/css",
        "csv" => "text/csv",
        "flac" => "audio/flac",
        "gif" => "image/gif",
        "gz" => "application/gzip",
        "htm" | "html" => "text/html",
        "ico" => "image/x-icon",
        "jpeg" | "jpg" => "image/jpeg",
        "js" | "mjs" => "text/javascript",
        "json" => "application/json",
        "md" => "text/markdown",
        "mp3" => "audio/mpeg",
        "mp4" => "video/mp4",
        "ogg" => "audio/ogg",
        "pdf" => "application/pdf",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "ts" => "text/typescript",
        "txt" => "text/plain",
        "wav" => "audio/wav",
        "webp" => "image/webp",
        "xml" => "application/xml",
        "yaml" | "yml" => "application/yaml",
        "zip" => "application/zip",
        _ => return None,
    })
}
