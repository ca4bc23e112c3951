import Primitives

/// The files that a transaction wrote or replaced. All but the latest can move to pages that only the list names.
struct FileList {
  /// Keeps a page well under the size that is refused as damaged.
  private static let filesInPage: Int = 8192
  /// A rebuild reads every page that it finds, and must not take this for an entity's key.
  private static let itemKey: Bytes = [0xFF]

  private(set) var latest: [StoredFile] = []
  private var parts: [(page: PageReference, size: Int)] = []

  /// The pages that the list itself takes.
  var pages: [StoredFile] { parts.map { StoredFile(id: $0.page.file, kind: .page, size: $0.size) } }

  /// They must be entity files.
  mutating func append(_ files: some Sequence<StoredFile>) { latest += files }

  mutating func moveToDisk(_ pageFiles: PageFiles, generation: UInt32) throws {
    while !latest.isEmpty {
      let files = latest.suffix(Self.filesInPage)
      var (packed, run) = (Bytes(), Run())
      for file in files {
        packed.append(file.id)
        packed.append(integer: UInt32(clamping: file.size))
      }
      run.append(Item(key: Self.itemKey, value: packed))
      let page = try Page(level: 0, run: run)
      parts.append((try pageFiles.write(page, generation: generation, caching: false), page.fileSize))
      latest.removeLast(files.count)
    }
  }

  /// All the files, a few thousand at a time.
  func batches(readingFrom pageFiles: PageFiles) -> Cursor<[StoredFile]> {
    var (unread, last): (ArraySlice, [StoredFile]?) = (parts[...], latest)
    return Cursor {
      guard let part = unread.popFirst() else { return last.take() }
      var (reader, files) = (ByteReader(try pageFiles.readFromDisk(part.page).run.value(0)), [StoredFile]())
      while reader.remaining > 0 {
        files.append(
          StoredFile(id: try FileID(from: &reader), kind: .entity, size: Int(try reader.integer(UInt32.self)))
        )
      }
      return files
    }
  }
}
