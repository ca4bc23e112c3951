import Profiles

/// Records and accounts side by side: each has its own rule of uniqueness, and its own way to be stored.
extension Workspace {
  /// What holds a unique value that `content` needs: an indexed field, or an account's email.
  func rival(of content: Bytes, at address: Address) throws -> Address? {
    try address.kind == .user ? rival(ofAccount: content, at: address) : uniqueRival(of: content, at: address)
  }

  /// Makes the store show `content`, or with nil nothing. What it shows already keeps its revision.
  func show(_ content: Bytes?, at address: Address) throws {
    guard let content else {
      if address.kind == .user { try removeAccount(at: address) } else { try delete(address) }
      return
    }
    if let old = try catalog.entity(at: address), old.entry.size == content.count,
      (try? document(of: old)) == content[...]
    {
      return
    }
    if address.kind == .user {
      try storeAccount(content, at: address)
    } else {
      try write(content, to: address)
    }
  }
}
