import Primitives

extension Layout {
  /// What `repair` appends to the name of a file that it drops.
  static let setAsideSuffix: String = ".dropped"

  /// Whether the store made the file of this name, in use or not.
  func isOwn(_ name: String, in directory: Directory) -> Bool {
    if name.hasSuffix(Self.setAsideSuffix) {
      let parts = name.split(separator: ".").dropLast(2)
      return isOwn(parts.joined(separator: "."), in: directory)
    }
    guard directory === catalog else {
      return [Manifest.fileName, Manifest.pendingName, Manifest.repairedName].contains(name)
        || ownFile(named: name, .entity) != nil
    }
    return [Head.fileName, Head.temporaryName, Journal.fileName, LockFile.fileName].contains(name)
      || ownFile(named: name, .page) != nil
  }

  /// Keeps a file under a name that nothing reads, and returns that name. Nil if there is no such file.
  @discardableResult
  func setAside(_ name: String, in directory: Directory) throws -> String? {
    guard try directory.status(of: name) != nil else { return nil }
    let newName = "\(name).\(Random.bytes(4).hex)\(Self.setAsideSuffix)"
    try directory.rename(name, to: newName, replacing: false)
    return newName
  }

  /// Removes what the store made, but for its manifest and its lock.
  func removeContents() throws {
    for directory in [store, catalog] {
      let kept = [Manifest.fileName, Manifest.pendingName, LockFile.fileName]
      for name in try directory.names() where isOwn(name, in: directory) && !kept.contains(name) {
        try directory.remove(name)
      }
    }
  }
}
