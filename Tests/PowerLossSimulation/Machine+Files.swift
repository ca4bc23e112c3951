import Foundation
import SecureStorage

extension Machine {
  /// Just over one chunk, so that the upload commits once before its manifest does.
  static let largeFileBytes: Int = 1 << 20

  /// The file commits together with an ordinary record.
  func saveFile(isLarge: Bool, in handle: Handle) throws {
    let key = String.fileKeys[random.below(2)]
    let bytes =
      Data("step \(stepIndex)".utf8) + Data(count: isLarge ? Self.largeFileBytes : random.below(6000))
    let note = Data(#"{"step":\#(stepIndex)}"#.utf8)
    let upload = try handle.store.beginFile(forKey: key)
    defer { upload.cancel() }
    try upload.append(bytes)
    try commit(in: handle) {
      ($0[key], $0["record.0"]) = (bytes, note)
    } by: {
      try handle.store.transaction { transaction in
        try transaction.save(upload)
        try transaction.saveJSON(note, forKey: "record.0")
      }
    }
  }

  func deleteFile(in handle: Handle) throws {
    guard let key = presentFile else { return }
    try commit(in: handle) {
      $0[key] = nil
    } by: {
      try handle.store.delete(forKey: key)
    }
  }

  func eraseFile(in handle: Handle) throws {
    guard let key = presentFile else { return }
    try erase([key], of: .nobody, in: handle) { try handle.store.erase(keys: [key]) }
  }

  func keepHistory(under prefix: String, in handle: Handle) throws {
    guard promises.contents.allSatisfy({ $0[prefix.ruleName] == nil }) else { return }
    try commit(in: handle) {
      $0[prefix.ruleName] = Data()
    } by: {
      try handle.store.keepHistory(withPrefix: prefix, days: 30)
    }
  }

  private var presentFile: String? {
    String.fileKeys.first { key in promises.contents.allSatisfy { $0[key] != nil } }
  }
}
