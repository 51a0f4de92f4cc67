# Spreads an image's grey levels evenly.
fn main(image: u8[h, w]) = u8(cumsum(histogram(image, 256)) * 255 // size(image))[image]
