//! The messages of the camera, the vision program and the controller.

/// The header of an image, whose data is rows of red, green and blue bytes.
#[roplat::roplat_msg]
#[repr(C)]
pub struct ImageInfo {
    /// The camera's process.
    pub camera: u32,
    /// How many images that process has taken before.
    pub number: u32,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

/// Where the vision program saw the red spot.
#[roplat::roplat_msg]
#[repr(C)]
pub struct Target {
    /// The vision program's process.
    pub vision: u32,
    /// The image that it saw the spot in.
    pub image: ImageInfo,
    /// The column.
    pub x: u32,
    /// The row.
    pub y: u32,
}
