import Foundation

// An erasure commits a note that its clean-up is owed: the removal of old files and of the journal's copies.
// The note goes only when that is done, so a failure or a crash leaves the work to the next writer.

private let owedKey: Bytes = [Space.owedCleanUp.rawValue]

extension Catalog {
  /// The addresses that start with `prefix`, were erased, and may still have copies in the store.
  package func erasedAwaitingCleanUp(under prefix: Address) -> Cursor<Address> {
    items(withPrefix: owedKey + prefix.catalogKey).compactMap {
      Address(catalogKey: Bytes($0.key.dropFirst()))
    }
  }

  package func awaitsCleanUp(_ address: Address) throws -> Bool {
    try value(for: owedKey + address.catalogKey) != nil
  }

  func owesCleanUp() throws -> Bool { try value(for: owedKey) != nil }
}

extension Workspace {
  /// Has every copy of what was deleted at `address` removed. Call `finishErasure` after the commit.
  package func oweCleanUp(for address: Address) throws {
    try setCatalogValue([1], for: owedKey)
    try setCatalogValue([1], for: owedKey + address.catalogKey)
  }
}

extension Engine {
  /// Does the clean-up that committed erasures owe, waiting for readers that still hold their files.
  package func finishErasure() throws {
    do { try whenReadersHaveLeft(finishErasureHoldingLock) } catch {
      let cause = StoreError(error)
      throw StoreError(
        cause.code,
        "The erasure is committed, but copies of what it erased remain in the store for now. \(cause.message)",
        hint: "\(cause.hint) The same erasure again, or the next change to the store, removes the copies.",
        systemCode: cause.systemCode)
    }
    warnOfDroppedFiles()
  }

  /// False if a reader still holds the files.
  func finishErasureHoldingLock() throws -> Bool {
    guard try currentView().catalog.owesCleanUp() else { return true }
    guard try purgeHoldingLock(alwaysSweeping: true) else { return false }
    warnIfFails("The erasure is complete, but the next change will repeat its clean-up.") {
      try runTransaction { workspace in
        try workspace.catalog.items(withPrefix: owedKey).each {
          try workspace.setCatalogValue(nil, for: $0.key)
        }
      }
    }
    return true
  }

  /// An erasure cannot tell what a file that a repair set aside holds.
  private func warnOfDroppedFiles() {
    warnIfFails("Files that a repair set aside may remain, and hold what was erased.") {
      var hasAny = false
      try layout.store.forEachName { if $0.hasSuffix(Layout.setAsideSuffix) { hasAny = true } }
      guard hasAny else { return }
      options.onWarning(
        StoreError(
          .droppedFilesRemain,
          "Files that a repair set aside remain in the store, and may hold what was erased.",
          hint: "Delete the files that end in \(Layout.setAsideSuffix); `secstore verify` lists them."))
    }
  }
}
