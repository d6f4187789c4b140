static inline unsigned mix(unsigned sum, unsigned value) {
    return (sum * 31 + value) % 65521;
}
