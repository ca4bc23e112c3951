import Formats
import FoundationEssentials
import Primitives

/// Where results go: stdout or a file. Buffered, and every failure to write is thrown.
final class Output: ByteSink, Sendable {
  private struct State {
    let file: any ByteSink
    var pending: Bytes = []
  }

  private static let bufferSize: Int = 1 << 16

  let isTerminal: Bool
  private let state: Locked<State>
  private let messages: Messages

  /// Without a file, it is stdout.
  init(_ file: (any ByteSink)?, messages: Messages) {
    self.messages = messages
    state = Locked(State(file: file ?? OutputFile.standardOutput()))
    isTerminal = file == nil && StandardStream.output.isTerminal
  }

  /// Bytes exactly as they are.
  func write(_ bytes: UnsafeRawBufferPointer) throws {
    try state.withLock { state in
      if state.pending.count + bytes.count < Self.bufferSize {
        return state.pending.append(contentsOf: bytes)
      }
      try drain(&state)
      try state.file.write(bytes)
    }
  }

  /// One line for people, with control characters escaped.
  func line(_ text: String = "") throws { try write(Bytes((text.escaped + "\n").utf8)) }

  /// Text of the program's own, such as help, which may have many lines.
  func page(_ text: String) throws { try write(Bytes(text.utf8)) }

  /// One JSON object on one line.
  func json(_ fields: JSONFields) throws { try write(Bytes((fields.jsonText + "\n").utf8)) }

  /// Whole lines of JSON or CSV: exact, except that control characters are escaped on a terminal.
  func document(_ bytes: some ContiguousBytes) throws {
    guard isTerminal else { return try bytes.withUnsafeBytes { try write($0) } }
    try page(bytes.withUnsafeBytes { String(decoding: $0, as: UTF8.self) }.escapedAsDocument)
  }

  /// Rows for people, in aligned columns.
  func table(_ rows: [[String]]) throws {
    let rows = rows.map { $0.map(\.escaped) }
    let widths = (0..<(rows.map(\.count).max() ?? 0)).map { column in
      rows.compactMap { $0.dropFirst(column).first?.count }.max() ?? 0
    }
    for row in rows {
      try line(
        (zip(row.dropLast(), widths).map { $0.padded(to: $1) } + row.suffix(1)).joined(separator: "  "))
    }
  }

  /// As `table`, with the header on a terminal, where no program reads the rows.
  func list(_ rows: [[String]], header: [String]) throws {
    try table(isTerminal && !rows.isEmpty ? [header] + rows : rows)
  }

  func flush() throws { try state.withLock { if !$0.pending.isEmpty { try drain(&$0) } } }

  private func drain(_ state: inout State) throws {
    defer { state.pending.removeAll(keepingCapacity: true) }
    if isTerminal { messages.clearProgress() }
    try state.file.write(state.pending)
  }
}
