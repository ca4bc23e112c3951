/// The attempts made on one email since its last success, whether or not an account has that email.
struct Throttle: Codable, Equatable, Sendable {
  private static let freeAttempts: Int = 5
  private static let firstDelay: Duration = .seconds(30)
  private static let longestDelay: Duration = .seconds(3600)
  /// Waiting this long for a fresh start yields fewer guesses than keeping on at the longest delay.
  static let memory: Duration = .seconds(24 * 3600)

  let attempts: Int
  let last: Moment
  /// The attempts at the password alone, if there were any. It is an array only so that it can nest.
  private var passwords: [Throttle] = []

  /// What a right passcode leaves. If it cleared all, its holder could guess the password without delay.
  var afterRightPasscode: Throttle? {
    guard var left = passwords.first else { return nil }
    left.passwords = passwords
    return left
  }

  /// The state once one more attempt is counted.
  init(after previous: Throttle?, at now: Moment, isPassword: Bool = false) {
    let counted = previous.flatMap { $0.isForgotten(at: now) ? nil : $0.attempts } ?? 0
    attempts = min(counted, Int.max - 1) + 1
    last = now
    passwords = isPassword ? [Throttle(after: previous?.passwords.first, at: now)] : previous?.passwords ?? []
  }

  /// How long the next attempt must still wait; nil if it need not.
  func wait(at now: Moment) -> Duration? {
    guard attempts >= Self.freeAttempts else { return nil }
    let delay = min(Self.firstDelay * (1 << min(attempts - Self.freeAttempts, 16)), Self.longestDelay)
    let left = delay - now.timeWaited(since: last)
    return left > .zero ? left : nil
  }

  func isForgotten(at now: Moment) -> Bool { now.timeWaited(since: last) > Self.memory }
}
