// Preloaded, this makes libsodium say that it has no AES-GCM, so that OpenSSL gets every key.
int crypto_aead_aes256gcm_is_available(void) { return 0; }
