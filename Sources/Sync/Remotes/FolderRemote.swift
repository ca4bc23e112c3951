/// A plain folder: on a stick, on a network drive, or one that another tool carries.
struct FolderRemote: Remote {
  private let folder: Directory

  init(_ path: String, on system: any FileSystem) throws {
    guard let folder = try Directory.ifPresent(path, on: system) else {
      throw StoreError(
        .remoteUnavailable, "The remote folder \(path) is not there.",
        hint: "Plug in or mount its drive, or move the share to its new place.", remedies: [.moveShare])
    }
    self.folder = folder
  }

  func names() throws -> [String] { try folder.names() }

  func fetch(_ names: [ChangeSetName], wantedLength: (ChangeSetName, Bytes) -> Int) -> Directory { folder }

  func add(_ name: ChangeSetName, write: (File) throws -> Void) throws {
    // The same for all of a stream, so that the next upload clears away what a killed one left.
    let partName = ChangeSetName.partName(of: name.stream)
    try folder.remove(partName)
    do {
      let file = try folder.open(partName, for: .creating)
      // Those who may write to the folder share it, and must be able to read. FAT has no modes to set.
      let writers = try folder.status().permissions & 0o022
      if writers != 0 { try? file.setPermissions(0o600 | writers << 1) }
      try write(file)
      try file.fsync("change set content")
      try folder.rename(partName, to: name.text, replacing: true)
    } catch {
      try? folder.remove(partName)
      throw error
    }
    try folder.fsyncIfSupported("change set name")
  }

  func remove(_ names: [String]) throws -> Bool {
    for name in names { try folder.remove(name) }
    try folder.fsyncIfSupported("removed change sets")
    return true
  }
}
