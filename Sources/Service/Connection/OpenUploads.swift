import FoundationEssentials
import Profiles

/// A stored file that a client is sending.
final class OpenUpload {
  let file: FileUpload
  private var size: Int = 0

  fileprivate init(_ file: FileUpload) { self.file = file }

  func append(_ piece: Data) throws {
    try file.append(piece)
    size += piece.count
  }

  /// A client that sends ahead has not seen whether a piece was refused, such as for a line that was too long. So
  /// each step says how much it takes to have come, and no file is committed with a gap.
  func require(size expected: Int) throws {
    guard size == expected else {
      throw Fault.invalidParameters(
        "The upload has \(size) bytes, not \(expected).", hint: "It has ended. Begin a new one.")
    }
  }
}

/// The stored files that one connection is sending.
final class OpenUploads {
  private var open: [Int: OpenUpload] = [:]
  private var lastID: Int = 0

  func add(_ begin: () throws -> FileUpload) throws -> Int {
    guard open.count < ServiceLimits.uploadCount else {
      throw StoreError(
        .limitExceeded, "A connection may have \(ServiceLimits.uploadCount) uploads.",
        hint: "Commit or cancel one.")
    }
    let upload = OpenUpload(try begin())
    lastID += 1
    open[lastID] = upload
    return lastID
  }

  /// A failure ends the upload.
  func use<Result>(_ id: Int, _ body: (OpenUpload) throws -> Result) throws -> Result {
    guard let upload = open[id] else {
      throw Fault.invalidParameters("There is no such upload, or it has ended.", hint: "Begin a new one.")
    }
    do { return try body(upload) } catch {
      end(id)
      throw error
    }
  }

  /// What was committed stays.
  func end(_ id: Int) { open.removeValue(forKey: id)?.file.cancel() }

  func cancelAll() { for id in open.keys { end(id) } }
}
