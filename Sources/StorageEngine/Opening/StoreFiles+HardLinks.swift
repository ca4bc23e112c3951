import Primitives

extension StoreFiles {
  /// The journal and the lock file are written in place, so a store that shares them with a copy made of
  /// hard links gets its own before it is written to.
  func unshareFiles(until deadline: Deadline) throws {
    guard try deadline.poll({ try !sharesFiles() || tryUnsharing(until: deadline) }) else {
      throw StoreError(
        .busy, "The store shares files with a hard-linked copy, and is open read-only elsewhere.",
        hint: "Close it there, then try again.")
    }
  }

  private func sharesFiles() throws -> Bool {
    try [Journal.fileName, LockFile.fileName].contains { name in
      try layout.catalog.status(of: name).map { $0.kind == .file && $0.linkCount > 1 } ?? false
    }
  }

  /// False if a read-only handle would be left behind with the old files, or another opener came first.
  private func tryUnsharing(until deadline: Deadline) throws -> Bool {
    let locks = try LockFile(layout: layout, isReadOnly: false)
    return try locks.journal.withLock(until: deadline) {
      guard try locks.hasItsName() else { return false }
      // A writer was here before the links were made, so this is the original, and the copy must give way.
      guard try sharesFiles(), try locks.isAlone() else { return true }
      guard try !locks.isOpenReadOnlyElsewhere() else { return false }
      let journal = try layout.catalog.readOwnFile(Journal.fileName, limit: 1 << 30)
      // The lock goes last, since replacing it lets other openers in.
      for (name, content) in [(Journal.fileName, journal), (LockFile.fileName, [])] {
        try layout.catalog.install(
          content, as: name, via: Head.temporaryName, replacing: true, purpose: "unshared \(name)")
      }
      return true
    }
  }
}
