import Profiles

/// Turns a client's input into replies, one request after another. It knows nothing of streams or time.
///
/// Its calls throw only if the sink fails or the work is cancelled. Every other failure becomes a reply.
final class Responder {
  let caller: Caller
  private let sink: any ByteSink
  private var lines: LineBuffer = LineBuffer()
  private var outbox: Outbox = Outbox()

  init(_ caller: Caller, sink: any ByteSink) {
    self.caller = caller
    self.sink = sink
  }

  /// Answers the lines that `input` completes, and returns whether there were any.
  func receive(_ input: UnsafeRawBufferPointer) throws -> Bool {
    var (rest, hasAnswered) = (input, false)
    // The limit is asked for anew, since the line before may have been a login.
    while let line = lines.take(from: &rest, limit: caller.messageLimit) {
      try answer(line)
      hasAnswered = true
    }
    try send()
    return hasAnswered
  }

  /// Answers a last line that has no line end, and reports the changes so far.
  func receiveEnd() throws {
    try answer(lines.takeRest())
    try reportChanges()
  }

  /// Sends what the watches have seen, and returns whether more is waiting.
  @discardableResult
  func reportChanges() throws -> Bool {
    let hasMore = try caller.watches.report(explaining: caller.fault) { method, parameters in
      outbox.add(notification: method, parameters)
      if outbox.isDue { try send() }
    }
    try send()
    return hasMore
  }

  /// The only way from the outbox to the client.
  func send() throws {
    let bytes = outbox.released {
      do { try caller.service.store.opened().writeNotedReads() } catch { return caller.fault(for: error) }
      return nil
    }
    // Not in a `defer` of the outbox's own: Swift 6.3's optimizer then frees the bytes before it returns them.
    outbox = Outbox()
    if !bytes.isEmpty { try sink.write(bytes) }
  }

  /// Adds a failure that belongs to no request.
  func refuse(_ fault: Fault) {
    outbox.add(Reply(id: .null, outcome: .failure(fault)))
    outbox.add(punctuation: "\n")
  }

  private func answer(_ line: LineBuffer.Line) throws {
    guard case .whole(let bytes) = line else { return refuse(caller.messageTooLong) }
    let message: Message?
    do { message = try Message(parsing: bytes) } catch { return refuse(error) }
    switch message {
    case .single(let request): try answer([request], opening: "", closing: "\n")
    case .array(let requests): try answer(requests, opening: "[", closing: "]\n")
    case nil: break
    }
  }

  /// A long array of replies goes out in parts, so it is never in memory whole.
  private func answer(_ requests: [JSONValue], opening: String, closing: String) throws {
    var hasReplied = false
    defer { if hasReplied { outbox.add(punctuation: closing) } }
    for request in requests {
      try Cancellation.check()
      if outbox.isDue { try send() }
      guard let reply = reply(to: request) else { continue }
      outbox.add(punctuation: hasReplied ? "," : opening)
      outbox.add(reply)
      hasReplied = true
    }
  }

  /// Nil for a notification, whatever became of it.
  private func reply(to json: JSONValue) -> Reply? {
    let request: Request
    do { request = try Request(json) } catch {
      return Reply(id: json["id"].flatMap(RequestID.init) ?? .null, outcome: .failure(error))
    }
    var disclosesContent = false
    let outcome = Result {
      let method = try Method.named(request.method)
      // However a login then fails, the requests sent behind it must not run as the user before.
      if method.name == Method.login.name { try caller.endSession() } else { try caller.admit() }
      let parameters = try Parameters(request.parameters, allowing: method.parameters)
      disclosesContent = method.disclosesContent
      return try method.run(parameters, caller)
    }.mapError(caller.fault)
    return request.id.map { Reply(id: $0, outcome: outcome, disclosesContent: disclosesContent) }
  }
}
