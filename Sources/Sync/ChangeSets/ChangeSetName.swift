/// The name of a change set on the remote: `<stream>-<number>.changes`.
struct ChangeSetName: Hashable, Sendable {
  private static let suffix: String = ".changes"
  private static let digits: Int = 10

  /// Stands for one device in one share, and tells neither to whoever lacks the device's identity.
  let stream: String
  let number: UInt64

  static func stream(of device: DeviceIdentity, in share: String) -> String {
    Bytes(SHA256.hash(Bytes("secstore/1/sync/stream".utf8), device.keys, Bytes(share.utf8)).prefix(16)).hex
  }

  /// What a folder calls a change set while it is being written.
  static func partName(of stream: String) -> String { ".\(stream).part" }

  /// Whether a file is an unfinished upload of this stream: a folder's, or rclone's `NAME.RANDOM.partial`.
  static func isUnfinishedUpload(_ file: String, of stream: String) -> Bool {
    file == partName(of: stream)
      || file.hasSuffix(".partial")
        && ChangeSetName(String(file.prefix { $0 != "." }) + suffix)?.stream == stream
  }

  var text: String {
    let number = String(number)
    return
      "\(stream)-\(String(repeating: "0", count: max(0, Self.digits - number.count)))\(number)\(Self.suffix)"
  }
}

extension ChangeSetName {
  /// Nil for any other file, such as a sync tool's temporary or conflict copy.
  init?(_ text: String) {
    let parts = text.dropLast(Self.suffix.count).split(separator: "-")
    guard parts.count == 2, let number = UInt64(parts[1]), number > 0 else { return nil }
    self.init(stream: String(parts[0]), number: number)
    guard self.text == text else { return nil }
  }
}
