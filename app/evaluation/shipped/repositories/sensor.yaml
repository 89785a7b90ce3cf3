# C, C++ and Rust.
commits:
  - message: Add the sampler and its host tool
    author: Finn Berg
    date: 2024-01-22
    files:
      firmware/adc.h: |
        #define ADC_CHANNELS 4
        int adc_read(int channel);
      firmware/adc.c: |
        #include "adc.h"

        static int scale(int raw) { return raw * 3300 / 4096; }

        int adc_read(int channel) { return scale(channel * 100); }
      firmware/main.c: |
        #include "adc.h"

        int main(void) {
            int sum = 0;
            for (int i = 0; i < ADC_CHANNELS; i++) sum += adc_read(i);
            return sum;
        }
      viewer/plot.hpp: |
        class Plot {
        public:
            void draw_point(int x, int y) { last = x + y; }
            int last = 0;
        };
      viewer/window.cpp: |
        #include "plot.hpp"

        void refresh(Plot& plot) { plot.draw_point(1, 2); }
      host/Cargo.toml: |
        [package]
        name = "host"
        version = "0.1.0"
      host/src/frame.rs: |
        pub struct Frame {
            pub channel: u8,
            pub millivolts: u16,
        }

        pub fn checksum(frame: &Frame) -> u16 {
            frame.millivolts ^ frame.channel as u16
        }
      host/src/main.rs: |
        mod frame;
        use frame::{checksum, Frame};

        fn main() {
            let first = Frame { channel: 0, millivolts: 1200 };
            println!("{}", checksum(&first));
        }
      scripts/flash.rb: |
        system("flasher", "firmware.bin")
