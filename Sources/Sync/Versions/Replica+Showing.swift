import Profiles

/// Records and accounts side by side: each has its own rule of uniqueness, and its own way to be stored.
extension Replica {
  var accounts: AccountTables { AccountTables(transaction) }

  /// What holds a unique value that `content` needs: an indexed field, or an account's email.
  func rival(of content: Bytes, at address: Address) throws -> Address? {
    try address.kind == Keyspaces.user
      ? accounts.rival(ofAccount: content, at: address)
      : syncStore.opened.indexes.uniqueRival(of: content, at: address, in: transaction)
  }

  /// Makes the store show `content`, or with nil nothing. What it shows already keeps its revision.
  func show(_ content: Bytes?, at address: Address) throws {
    guard let content else {
      if address.kind == Keyspaces.user {
        try accounts.removeAccount(at: address)
      } else {
        try transaction.delete(address)
      }
      return
    }
    guard address.kind == Keyspaces.user else { return try write(content, unlessAt: address) }
    if try !holds(content, at: address) { try accounts.storeAccount(content, at: address) }
  }

  func write(_ content: Bytes, unlessAt address: Address) throws {
    if try !holds(content, at: address) { try transaction.write(content, to: address) }
  }

  private func holds(_ content: Bytes, at address: Address) throws -> Bool {
    guard let old = try transaction.catalog.entity(at: address), old.entry.size == content.count else {
      return false
    }
    return (try? transaction.document(of: old)) == content[...]
  }
}
