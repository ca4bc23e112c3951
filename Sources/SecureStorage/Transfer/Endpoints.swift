import FoundationEssentials

/// Where an import or a restore reads from. It is opened when its turn comes, and read once, in order.
public struct InputSource: Sendable {
  /// How messages name it.
  package let name: String
  package let open: @Sendable () throws -> any ByteSource

  package init(name: String, open: @escaping @Sendable () throws -> any ByteSource) {
    self.name = name
    self.open = open
  }

  /// A file or a named pipe.
  public static func file(_ url: URL) -> InputSource {
    InputSource(name: url.relativePath) { try InputFile(path: url.absolutePath) }
  }

  /// Bytes in memory. Messages call them `name`.
  public static func data(_ data: Data, name: String = "the data") -> InputSource {
    InputSource(name: name) { MemorySource(Bytes(data)) }
  }

  /// The process's standard input.
  public static let standardInput: InputSource = InputSource(name: "standard input") {
    InputFile.standardInput()
  }
}

/// Where an export or a backup goes.
public struct OutputDestination: Sendable {
  private enum Kind: Sendable {
    case file(URL, replacing: Bool)
    case handler(@Sendable (Data) throws -> Void)
  }

  private let kind: Kind

  /// A file of mode 0600, which appears whole or not at all. It may not be a key file or an anchor,
  /// nor lie in the store.
  public static func file(_ url: URL, replacing: Bool = false) -> OutputDestination {
    OutputDestination(kind: .file(url, replacing: replacing))
  }

  /// Hands over the bytes piece by piece, in order. The pieces of an export are whole lines.
  public static func handler(_ write: @escaping @Sendable (Data) throws -> Void) -> OutputDestination {
    OutputDestination(kind: .handler(write))
  }

  /// Lends `body` the destination. A file gets its name only if `body` returns.
  package func write<Result>(from opened: OpenStore, _ body: (any ByteSink) throws -> Result) throws -> Result
  {
    switch kind {
    case .handler(let write): return try body(ClosureSink { try write(Data($0)) })
    case .file(let url, let replacing):
      try Self.requireApart(url.absolutePath, from: opened)
      let file = try OutputFile(path: url.absolutePath, replacing: replacing)
      let result = try body(file)
      try file.finish()
      return result
    }
  }

  /// As `write`, but a backup that lacks something never replaces a file, which may be the last good one.
  package func writeBackup(from opened: OpenStore, _ body: (any ByteSink) throws -> BackupSummary) throws
    -> BackupSummary
  {
    try write(from: opened) { sink in
      var summary = try body(sink)
      if !summary.omitted.isEmpty, let file = sink as? OutputFile {
        summary.fallbackFile = try file.keepExistingFile(labellingThisOne: "incomplete").map {
          URL(filePath: $0)
        }
      }
      return summary
    }
  }

  /// One slip here could put plain text in the store, or overwrite the only key or an anchor. Other
  /// stores keep theirs in the same directories, so those are known by their names.
  private static func requireApart(_ path: String, from opened: OpenStore) throws {
    let target = OutputFile.resolved(path)
    let keyFile = OutputFile.resolved(opened.database.paths.keyFile)
    func isFile(endingIn suffix: String, in directory: String) -> Bool {
      target.hasSuffix(suffix) && target.parentPath.pathParts == OutputFile.resolved(directory).pathParts
    }
    guard
      target.pathParts.starts(with: OutputFile.resolved(opened.database.paths.store).pathParts)
        || target.pathParts == keyFile.pathParts || isFile(endingIn: ".key", in: keyFile.parentPath)
        || isFile(endingIn: StorePaths.anchorSuffix, in: opened.database.paths.stateDirectory)
    else { return }
    throw StoreError(
      .invalidArgument, "\(path) is the place of a key file or an anchor, or lies inside the store.",
      hint: "Write to a file somewhere else.")
  }
}

extension SecureStore {
  /// Lends `body` a destination under the guards of an export.
  package func write<Result>(to destination: OutputDestination, _ body: (any ByteSink) throws -> Result)
    throws
    -> Result
  {
    try destination.write(from: opened(), body)
  }
}
