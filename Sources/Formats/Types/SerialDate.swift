import Primitives

/// The day from which a spreadsheet counts.
enum DateSystem {
  case from1900
  /// Of workbooks that were begun on old Macs.
  case from1904
}

/// A moment as a spreadsheet holds it: a count of days, with the time of day as its fraction.
struct SerialDate {
  private static let dayMilliseconds: Int = 86_400_000
  /// 31 December 9999, in the system of 1900.
  private static let lastDay: Double = 2_958_465

  let days: Int
  private let milliseconds: Int
  private let system: DateSystem

  /// The time is rounded to a multiple of `stepMilliseconds`. Nil if no spreadsheet would show a date.
  init?(_ value: Double, in system: DateSystem, stepMilliseconds: Int) {
    guard value >= 0, value < Self.lastDay + 1 else { return nil }
    let steps = (value * Double(Self.dayMilliseconds / stepMilliseconds)).rounded()
    (days, milliseconds) = (Int(steps) * stepMilliseconds).quotientAndRemainder(
      dividingBy: Self.dayMilliseconds)
    self.system = system
  }

  /// Such as `2024-03-10` or `2024-03-10T08:30:00`. Nil for a day that does not exist.
  func text(alwaysWithTime: Bool) -> Bytes? {
    guard let day else { return nil }
    return alwaysWithTime || milliseconds > 0 ? day + [0x54] + Self.clock(milliseconds) : day
  }

  /// Such as `08:30:00` or `36:00:00`.
  var duration: Bytes { Self.clock(days * Self.dayMilliseconds + milliseconds) }

  private var day: Bytes? {
    // The system of 1900 has a day 0, and counts a 29 February 1900 that never was.
    guard system == .from1904 || (days != 0 && days != 60) else { return nil }
    let serialOf1970 = system == .from1904 ? 24_107 : days < 60 ? 25_568 : 25_569
    return ISODate(seconds: Int64(days - serialOf1970) * ISODate.secondsInDay).map {
      Bytes($0.text(to: .day).utf8)
    }
  }

  private static func clock(_ milliseconds: Int) -> Bytes {
    let seconds = milliseconds / 1000
    let whole = [seconds / 3600, seconds / 60 % 60, seconds % 60].map { $0.digits(2) }.joined(separator: [
      0x3A
    ])
    return Bytes(whole) + (milliseconds % 1000 == 0 ? [] : [0x2E] + (milliseconds % 1000).digits(3))
  }
}

extension Int {
  /// In decimal, with zeros in front up to `width`.
  func digits(_ width: Int) -> Bytes {
    let digits = Bytes(String(self).utf8)
    return Bytes(repeating: 0x30, count: Swift.max(0, width - digits.count)) + digits
  }
}
