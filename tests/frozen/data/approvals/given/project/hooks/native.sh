#!/bin/bash
echo ran > native.txt
