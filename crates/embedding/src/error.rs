#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is damaged")]
    Damaged,
    #[error("another version of Ringfence installed it")]
    OtherVersion,
    #[error("it is not the model that was expected: {0}")]
    Unexpected(String),
    #[error(transparent)]
    Io(std::io::Error),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let is_short = error.kind() == std::io::ErrorKind::UnexpectedEof;
        if is_short { Self::Damaged } else { Self::Io(error) }
    }
}

pub(crate) fn unexpected(cause: impl std::fmt::Display) -> Error {
    Error::Unexpected(cause.to_string())
}
