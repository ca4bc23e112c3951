import Foundation
import Profiles

/// A message from the server.
struct Answer: CustomStringConvertible {
  let description: String
  let json: JSONValue

  init(_ line: some StringProtocol) throws {
    description = String(line)
    json = try JSONValue(validating: Bytes(line.utf8), wrappingLevels: 8)
  }

  var result: String? { json["result"]?.spelling }
  var id: String? { json["id"]?.spelling }
  var number: Int64? { json["error"]?["code"]?.integer }
  var code: String? { json["error"]?["data"]?["code"]?.string }
  subscript(name: String) -> JSONValue? { json["result"]?[name] }
}

extension JSONValue {
  var spelling: String { String(decoding: bytes, as: UTF8.self) }
}

func request(_ method: String, _ parameters: String = "{}", id: Int = 1) -> String {
  #"{"jsonrpc":"2.0","id":\#(id),"method":"\#(method)","params":\#(parameters)}"#
}

/// The other end of a server's socket.
final class Client {
  struct NoAnswer: Error {}

  static let password = "Analytical-Engine-1843"
  /// Only a hung server gets near it.
  static let patience: Duration = .seconds(120)

  private let channel: Channel
  private var received = Bytes()

  init(_ path: String) throws {
    channel = Channel(try UnixSocket.connected(to: path), patience: Self.patience)
  }

  static func login(_ name: String, password: String = password) -> String {
    request("login", #"{"email":"\#(name)@example.org","password":"\#(password)"}"#)
  }

  func send(_ lines: String...) throws { try send(raw: lines.map { $0 + "\n" }.joined()) }

  func send(raw text: String) throws {
    try channel.write(Bytes(text.utf8))
    try channel.flush()
  }

  func ask(_ line: String) throws -> Answer {
    try send(line)
    return try next()
  }

  @discardableResult
  func call(_ method: String, _ parameters: String = "{}") throws -> Answer {
    try ask(request(method, parameters))
  }

  func next() throws -> Answer {
    guard let answer = try nextOrEnd() else { throw NoAnswer() }
    return answer
  }

  /// Nil once the server has closed the connection.
  func nextOrEnd() throws -> Answer? {
    var buffer = Bytes(repeating: 0, count: 1 << 16)
    let deadline = Deadline(after: Self.patience)
    while !deadline.hasPassed {
      if let end = received.withUnsafeBytes({ $0.offset(of: 0x0A) }) {
        defer { received.removeFirst(end + 1) }
        return try Answer(String(decoding: received[..<end], as: UTF8.self))
      }
      let count: Int?
      do {
        count = try buffer.withUnsafeMutableBytes { try channel.read(into: $0, waitingAtMost: .seconds(1)) }
      } catch  where error.isErrno(ECONNRESET) { count = 0 }
      if count == 0 { return nil }
      received += buffer[..<(count ?? 0)]
    }
    throw NoAnswer()
  }
}
