import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

@Suite struct KeyImportTests {
  /// Its base64 has both `+` and `/`, and its last byte is a line feed.
  static let key: Bytes = [0xFB, 0xFF, 0xFE] + Bytes(0..<28) + [0x0A]
  static let base64 = Data(key).base64EncodedString()

  func imported(_ file: Bytes) throws -> Bytes {
    try Secret.masterKey(from: Secret(bytes: file)).withUnsafeBytes { Bytes($0) }
  }

  @Test(arguments: ["", "\n", "\r\n"]) func rawBytesAreTheKey(ending: String) throws {
    #expect(try imported(Self.key + ending.utf8) == Self.key)
  }

  @Test(
    arguments: [
      key.hex, key.hex.uppercased(), "0x" + key.hex, "\(key.hex.prefix(60))\n\(key.hex.suffix(4))",
      key.map { [$0].hex }.joined(separator: " "), base64, String(base64.dropLast()),
      base64.replacing("+", with: "-").replacing("/", with: "_"),
    ] as [String])
  func textReadsHoweverItWasSaved(text: String) throws {
    for saved in [text, text + "\n", "\u{FEFF}\(text)\r\n", "  \(text) \n\n"] {
      #expect(try imported(Bytes(saved.utf8)) == Self.key)
    }
    for encoding in [String.Encoding.utf16LittleEndian, .utf16BigEndian] {
      let mark: Bytes = encoding == .utf16LittleEndian ? [0xFF, 0xFE] : [0xFE, 0xFF]
      #expect(try imported(mark + #require("\(text)\r\n".data(using: encoding))) == Self.key)
    }
  }

  @Test(
    arguments: [
      "", "\n", "=", "\(key.hex.dropLast())", "\(key.hex)00", "\(key.hex.dropLast())g",
      "\(key.hex.prefix(32))\n",
      "\(base64.dropFirst(4))", "\(base64)\n\(base64)", "\(key.hex) # my key",
    ] as [String])
  func anythingElseIsRefused(text: String) throws {
    #expect(failure { try imported(Bytes(text.utf8)) }?.code == .invalidArgument)
  }
}
