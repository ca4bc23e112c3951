import Primitives

extension TextDocument {
  /// The lines of a list that are not blank, whatever their encoding and line ends.
  package static func readLines(from source: any ByteSource, name: String?) throws -> [String] {
    let input = TextInput(source, name: name)
    while !input.hasEnded { try input.extend(limit: JSON.maximumLength) }
    return input.unread.split { $0 == 0x0A || $0 == 0x0D }.filter { $0.contains { $0 != 0x20 && $0 != 0x09 } }
      .map { String(decoding: $0, as: UTF8.self) }
  }
}
