import SecureStorage

// The test is that this builds, as it did against release 1, in a module that never imports Foundation.
#if !SECSTORE_ESSENTIALS_ONLY
  func tidied(_ key: String) -> String { key.trimmingCharacters(in: .whitespaces) }
#endif
