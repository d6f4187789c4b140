// Compresses generated text with miniz_oxide, and unpacks it again.
fn main() {
    let word = |i: u64| format!("w{} ", i.wrapping_mul(i).wrapping_mul(2654435761) % 20011);
    let text: String = (0..900_000).map(word).collect();
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 4);
    let unpacked = miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap();
    println!("{} {}", packed.len(), unpacked.len());
}
