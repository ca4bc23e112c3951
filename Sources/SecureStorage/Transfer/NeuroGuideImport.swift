import Formats
import FoundationEssentials
import Glibc

extension RecordStore {
  /// Imports the `SecureStorage` directory of the NeuroGuide app as one transaction, and leaves it untouched.
  ///
  /// A file's name less `.enc` is its key. The summary's notes list what was passed over. A damaged file
  /// stops the import. `replacing` and `dryRun` are as for other imports.
  @discardableResult
  public func importNeuroGuide(
    at directory: URL, masterKey: Secret, replacing: Bool = false, dryRun: Bool = false,
    progress: ProgressHandler? = nil
  ) throws -> ImportSummary {
    let legacy = try NeuroGuideDirectory(directory.absolutePath, key: SealingKey(masterKey))
    var options = ImportOptions()
    (options.replacesExisting, options.isDryRun) = (replacing, dryRun)
    return try runImport(options, progress: progress, legacy.feed)
  }
}

/// One file for each key: nonce, AES-256-GCM ciphertext and tag, directly under the master key.
private struct NeuroGuideDirectory {
  private static let suffix: String = ".enc"
  private static let usualName: String = "SecureStorage"

  private let directory: Directory
  private let key: SealingKey

  /// The directory above the app's, `Documents`, serves as well.
  init(_ path: String, key: SealingKey) throws {
    func opened(_ path: String) throws -> Directory? {
      do {
        let directory = try Directory(path, on: LinuxFileSystem())
        return try directory.names().contains { $0.hasSuffix(Self.suffix) } ? directory : nil
      } catch  where error.isErrno(ENOENT, ENOTDIR) { return nil }
    }
    guard let directory = try opened(path) ?? opened("\(path)/\(Self.usualName)"),
      try directory.status(of: StorePaths.manifestName) == nil
    else {
      throw StoreError(
        .invalidArgument, "\(path) is not a directory of NeuroGuide's .enc files.",
        hint: "Give the app's Documents/SecureStorage directory.")
    }
    self.directory = directory
    self.key = key
  }

  func feed(_ importer: Importer) throws {
    var unreadable: [String] = []
    var hasOpenedAny = false
    for name in try directory.names() {
      let path = directory.path(of: name)
      if let reason = try reasonToPassOver(name) {
        importer.note("Passed over \(path): \(reason).")
      } else if let plaintext = try plaintext(of: name) {
        hasOpenedAny = true
        do { try JSON.validate(plaintext) } catch  where error.has(.invalidJSON) {
          importer.note("Passed over \(path): it does not hold JSON.")
          continue
        }
        try importer.add(plaintext, forKey: String(name.dropLast(Self.suffix.count)), from: path)
      } else {
        unreadable.append(name)
      }
    }
    guard !unreadable.isEmpty else { return }
    guard hasOpenedAny else {
      throw StoreError(
        .wrongKey, "That key opens none of the files in \(directory.path).",
        hint: "Give the master key from the keychain of the device that they came from.")
    }
    throw StoreError(
      .recordDamaged,
      "Nothing was imported. These files in \(directory.path) are damaged, or under another key: "
        + "\(unreadable.prefix(20).joined(separator: ", "))\(unreadable.count > 20 ? " and more" : "").",
      hint: "Put them back from another copy, or import a copy of the directory without them.")
  }

  private func reasonToPassOver(_ name: String) throws -> String? {
    if !name.hasSuffix(Self.suffix) || name == Self.suffix { return "it is not a record's .enc file" }
    if name.hasPrefix("._") { return "it holds macOS's notes on another file" }
    return try directory.status(of: name)?.kind == .file ? nil : "it is not a regular file"
  }

  private func plaintext(of name: String) throws -> Bytes? {
    let file = try directory.open(name, for: .reading)
    let size = try file.status().size
    guard size <= Limits.documentBytes + SealingKey.overhead else {
      throw StoreError(
        .limitExceeded, "\(file.path) holds more than 64 MiB, the limit for a document.",
        hint: "Import a copy of the directory without it.")
    }
    return key.open(try file.read(count: size), associatedData: [])
  }
}
