//! The model's dimensions, from its `config.json`. It is a ModernBERT.

/// Of a token's state, and of a vector.
pub const WIDTH: usize = 384;
/// Of a token's state in the middle of a layer's feed-forward part.
pub const INNER_WIDTH: usize = 1536;
pub const LAYERS: usize = 12;
pub const HEADS: usize = 12;
pub const HEAD_WIDTH: usize = WIDTH / HEADS;
pub const VOCABULARY: usize = 180_000;
pub const FIRST_TOKEN: u32 = 179_934;
pub const LAST_TOKEN: u32 = 179_938;
pub const NORM_EPSILON: f32 = 1e-5;
/// The model takes more, at a cost that grows with the square.
pub const MAX_TOKENS: usize = 512;

/// Most layers let a token see only its neighbours.
#[derive(Clone, Copy)]
pub enum Sight {
    Global,
    Local,
}

impl Sight {
    pub fn of_layer(layer: usize) -> Self {
        if layer.is_multiple_of(3) { Self::Global } else { Self::Local }
    }

    /// How many tokens to each side.
    pub fn reach(self) -> usize {
        match self {
            Self::Global => MAX_TOKENS,
            Self::Local => 64,
        }
    }

    pub fn rotary_base(self) -> f32 {
        match self {
            Self::Global => 150_000.0,
            Self::Local => 160_000.0,
        }
    }
}
