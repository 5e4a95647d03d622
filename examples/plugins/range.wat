;; An exchange type that routes by ranges of numbers. A message's key ends in a number, such as `order.1742`, and a
;; binding's key is a range with both ends included, such as `1000-1999`.
;;
;;   pillarctl plugin add x-range range.wat
;;   pillarctl exchange declare orders --type x-range
(module
  (memory (export "memory") 1)

  ;; The number of the message in hand.
  (global $number (mut i64) (i64.const 0))

  ;; The broker writes the message at the address that this returns. Nothing else is kept in memory, so that is 0.
  (func (export "reserve") (param $size i32) (result i32)
    (local $missing i32)
    (local.set $missing (i32.sub (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 1)) (memory.size)))
    (if (i32.gt_s (local.get $missing) (i32.const 0))
      (then (drop (memory.grow (local.get $missing)))))
    (i32.const 0))

  ;; A key that does not end in a number traps, so the publisher hears that its message was refused.
  (func (export "inspect")
    (param $key i32) (param $key_length i32) (param $headers i32) (param $headers_length i32)
    (param $body i32) (param $body_length i32)
    (local $end i32) (local $start i32)
    (local.set $end (i32.add (local.get $key) (local.get $key_length)))
    (local.set $start (call $start_of_digits (local.get $key) (local.get $end)))
    (if (i32.eq (local.get $start) (local.get $end))
      (then unreachable))
    (global.set $number (call $parse (local.get $start) (local.get $end))))

  ;; A binding whose key has only one number matches nothing.
  (func (export "matches") (param $key i32) (param $length i32) (param $index i32) (param $count i32) (result i32)
    (local $end i32) (local $high i32) (local $dash i32)
    (local.set $end (i32.add (local.get $key) (local.get $length)))
    (local.set $high (call $start_of_digits (local.get $key) (local.get $end)))
    (if (i32.eq (local.get $high) (local.get $key))
      (then (return (i32.const 0))))
    (local.set $dash (i32.sub (local.get $high) (i32.const 1)))
    (i32.and
      (i64.le_u (global.get $number) (call $parse (local.get $high) (local.get $end)))
      (i64.ge_u
        (global.get $number)
        (call $parse (call $start_of_digits (local.get $key) (local.get $dash)) (local.get $dash)))))

  ;; Where the digits that end at $at begin, looking no further back than $first.
  (func $start_of_digits (param $first i32) (param $at i32) (result i32)
    (block $done
      (loop $back
        (br_if $done (i32.eq (local.get $at) (local.get $first)))
        (br_if $done (i32.gt_u (call $digit (i32.sub (local.get $at) (i32.const 1))) (i32.const 9)))
        (local.set $at (i32.sub (local.get $at) (i32.const 1)))
        (br $back)))
    (local.get $at))

  (func $parse (param $at i32) (param $end i32) (result i64)
    (local $sum i64)
    (block $done
      (loop $next
        (br_if $done (i32.eq (local.get $at) (local.get $end)))
        (local.set $sum
          (i64.add (i64.mul (local.get $sum) (i64.const 10)) (i64.extend_i32_u (call $digit (local.get $at)))))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next)))
    (local.get $sum))

  (func $digit (param $at i32) (result i32)
    (i32.sub (i32.load8_u (local.get $at)) (i32.const 48))))
