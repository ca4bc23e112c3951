import FoundationEssentials
import Primitives

/// The text at the start of an age file: the file key, wrapped once for each recipient, and a MAC.
struct AgeHeader {
  struct Stanza {
    /// The first names the kind of recipient.
    let arguments: [String]
    let body: Bytes
  }

  private static let versionLine: String = "age-encryption.org/v1"
  private static let maximumLength: Int = 1 << 20
  private static let bodyColumns: Int = 64

  let stanzas: [Stanza]
  /// The bytes that the MAC covers.
  private let text: Bytes
  private let mac: Bytes

  init(_ stanzas: [Stanza], fileKey: Secret) throws {
    var text = Bytes("\(Self.versionLine)\n".utf8)
    for stanza in stanzas {
      text += "-> \(stanza.arguments.joined(separator: " "))\n".utf8
      let body = Bytes(stanza.body.unpaddedBase64.utf8)
      // A body ends with a short line, even if that is an empty one.
      for start in stride(from: 0, through: body.count, by: Self.bodyColumns) {
        text += body[start...].prefix(Self.bodyColumns) + [0x0A]
      }
    }
    self.stanzas = stanzas
    self.text = text + "---".utf8
    mac = try Self.mac(of: self.text, fileKey: fileKey)
  }

  init(reading input: InputBuffer, name: String) throws {
    try Self.requireVersion(input, name: name)
    var text = Bytes()
    func nextLine() throws -> String {
      try input.fill(4096)
      guard let end = input.unread.offset(of: 0x0A), text.count + end < Self.maximumLength,
        input.unread[..<end].allSatisfy({ (0x20...0x7E).contains($0) })
      else { throw Age.damaged(name) }
      text.append(raw: input.unread.part(0..<end + 1))
      defer { input.consume(end + 1) }
      return String(decoding: input.unread[..<end], as: UTF8.self)
    }
    guard try nextLine() == Self.versionLine else { throw Age.damaged(name) }
    var stanzas: [Stanza] = []
    var line = try nextLine()
    while line.hasPrefix("-> ") {
      let arguments = line.dropFirst(3).components(separatedBy: " ")
      var spelling = ""
      repeat {
        line = try nextLine()
        spelling += line
      } while line.count == Self.bodyColumns
      guard line.count < Self.bodyColumns, !arguments.contains(""), let body = Bytes(unpaddedBase64: spelling)
      else { throw Age.damaged(name) }
      stanzas.append(Stanza(arguments: arguments, body: body))
      line = try nextLine()
    }
    guard !stanzas.isEmpty, line.hasPrefix("--- "), let mac = Bytes(unpaddedBase64: String(line.dropFirst(4)))
    else { throw Age.damaged(name) }
    self.stanzas = stanzas
    self.text = text.dropLast(line.count + 1) + "---".utf8
    self.mac = mac
  }

  var bytes: Bytes { text + " \(mac.unpaddedBase64)\n".utf8 }

  func isAuthentic(under fileKey: Secret) throws -> Bool {
    try Self.mac(of: text, fileKey: fileKey).withUnsafeBytes { expected in
      mac.withUnsafeBytes { constantTimeEqual(expected, $0) }
    }
  }

  private static func mac(of text: Bytes, fileKey: Secret) throws -> Bytes {
    HMAC.sha256(text, key: try HKDF.derive(from: fileKey, salt: [], info: Bytes("header".utf8)))
  }

  /// Tells a file of another kind from an age file that has come to harm.
  private static func requireVersion(_ input: InputBuffer, name: String) throws {
    try input.fill(64)
    guard zip(input.unread, versionLine.utf8).filter({ $0 != $1 }).count > 2 else { return }
    let isArmored = input.unread.starts(with: "-----BEGIN AGE".utf8)
    throw StoreError(
      .invalidArgument, "\(name) is \(isArmored ? "in age's ASCII armour" : "not an age file").",
      hint: isArmored ? "Encrypt it again without --armor." : "Give a backup file.")
  }
}

extension Array where Element == UInt8 {
  var unpaddedBase64: String { Data(self).base64EncodedString().filter { $0 != "=" } }

  /// Nil unless this is the one canonical spelling.
  init?(unpaddedBase64 text: String) {
    let padding = String(repeating: "=", count: (4 - text.utf8.count % 4) % 4)
    guard let data = Data(base64Encoded: text + padding), Bytes(data).unpaddedBase64 == text else {
      return nil
    }
    self.init(data)
  }
}
