import Primitives

/// New files on their way to the page cache. A second thread starts on them at once, and whoever needs them done
/// writes the rest alongside it.
final class FileBatch: Sendable {
  private let fileWriter: FileWriter
  /// After a failure, no further file is begun.
  private let unwritten: Locked<Result<ArraySlice<SealedFile>, any Error>>
  private let helper: Locked<(any BackgroundWork)?> = Locked(nil)

  /// Nil if they are too small to be worth a thread, so that the caller must write them.
  static func start(_ files: [SealedFile], in handle: Handle) -> FileBatch? {
    let byteCount = files.reduce(0) { $0 + $1.bytes.count }
    return byteCount < handle.tuning.backgroundWriteBytes ? nil : FileBatch(files, in: handle)
  }

  private init(_ files: [SealedFile], in handle: Handle) {
    fileWriter = handle.fileWriter
    unwritten = Locked(.success(files[...]))
    let work = handle.layout.store.system.startInBackground { self.writeRest() }
    helper.withLock { $0 = work }
  }

  /// Whether it returns or throws, no thread writes any more.
  func finish() throws {
    writeRest()
    try helper.withLock { $0.take() }?.wait()
    _ = try unwritten.withLock { try $0.get() }
  }

  private func writeRest() {
    while let file = takeFile() {
      do { try fileWriter.write(file) } catch { unwritten.withLock { $0 = .failure(error) } }
    }
  }

  private func takeFile() -> SealedFile? {
    unwritten.withLock { unwritten in
      guard case .success(var files) = unwritten, let file = files.popFirst() else { return nil }
      unwritten = .success(files)
      return file
    }
  }
}
