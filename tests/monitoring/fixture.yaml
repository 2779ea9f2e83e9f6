/app/mode: test
