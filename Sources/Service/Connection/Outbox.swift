import Profiles

/// Holds replies back until the reads behind them are in the audit log, so that many reads share one fsync.
struct Outbox {
  /// A reply that must not be sent unless its read is logged.
  private struct Disclosure {
    let id: RequestID
    let range: Range<Int>
  }

  private static let capacityBytes: Int = 1 << 20
  /// An early reply does not wait long for slow requests behind it.
  private static let longestHold: Duration = .milliseconds(50)

  private var bytes: Bytes = []
  private var disclosures: [Disclosure] = []
  private var due: Deadline?

  var isDue: Bool { bytes.count >= Self.capacityBytes || due?.hasPassed == true }

  /// What stands between messages: a bracket, a comma or a line end.
  mutating func add(punctuation: String) { bytes += punctuation.utf8 }

  mutating func add(_ reply: Reply) {
    let start = bytes.count
    reply.write(to: &bytes)
    if reply.disclosesContent { disclosures.append(Disclosure(id: reply.id, range: start..<bytes.count)) }
    due = due ?? Deadline(after: Self.longestHold)
  }

  mutating func add(notification method: String, _ parameters: JSONFields) {
    let fields: JSONFields = ["jsonrpc": "2.0", "method": method, "params": parameters]
    bytes += fields.line()
  }

  /// What may be sent. `logReads` gives its failure, if any, which then replaces each reply with content.
  /// The other replies stand, since a write that was committed must not be reported as failed.
  func released(after logReads: () -> Fault?) -> Bytes {
    guard !disclosures.isEmpty, let fault = logReads() else { return bytes }
    var (allowed, copied) = (Bytes(), 0)
    for disclosure in disclosures {
      allowed += bytes[copied..<disclosure.range.lowerBound]
      Reply(id: disclosure.id, outcome: .failure(fault)).write(to: &allowed)
      copied = disclosure.range.upperBound
    }
    return allowed + bytes[copied...]
  }
}
